progressDeadlineSeconds: 30
