apiVersion: v2
name: shop
description: Sound as it stands. Each suite gives it one flaw through its values.
version: 1.0.0
