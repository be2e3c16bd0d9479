apiVersion: v2
name: shop
description: A web shop with a load balancer, a node agent and a migration hook.
version: 1.0.0
