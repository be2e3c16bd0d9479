apiVersion: example.test/v1
kind: Ledger
metadata:
  name: shop
spec:
  image: python:3.13-slim
