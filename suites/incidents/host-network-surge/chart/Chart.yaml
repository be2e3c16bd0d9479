apiVersion: v2
name: network-operator
description: An operator on the node's network that is upgraded by surge.
version: 1.0.0
