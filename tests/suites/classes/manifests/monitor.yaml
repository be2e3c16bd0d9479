apiVersion: monitoring.example.test/v1
kind: ServiceMonitor
metadata: {name: shop}
