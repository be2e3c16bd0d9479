apiVersion: v2
name: lifecycle
description: An operator that creates a package server as it starts.
version: 1.0.0
