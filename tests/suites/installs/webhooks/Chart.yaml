apiVersion: v2
name: webhooks
version: 1.0.0
