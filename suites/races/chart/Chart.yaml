apiVersion: v2
name: races
description: The small programs that the suites beside it install
version: 1.0.0
