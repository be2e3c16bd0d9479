apiVersion: v2
name: lifecycle
version: 0.1.0
