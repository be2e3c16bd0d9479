apiVersion: v2
name: pruner
description: A Job whose pods race against the arrival of their credentials.
version: 1.0.0
