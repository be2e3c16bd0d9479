apiVersion: example.test/v1
kind: Gadget
metadata:
  name: first
