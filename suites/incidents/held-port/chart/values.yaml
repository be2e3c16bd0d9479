metrics:
  port: 9100
  required: true
