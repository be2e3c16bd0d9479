apiVersion: v2
name: store
description: An image registry with a PVC
version: 1.0.0
