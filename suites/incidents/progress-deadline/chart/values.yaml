progressDeadlineSeconds: 20
