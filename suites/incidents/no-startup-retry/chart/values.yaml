retrySeconds: 0
