apiVersion: v2
name: agent
description: A node agent with a metrics port on the node's network.
version: 1.0.0
