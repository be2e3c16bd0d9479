apiVersion: v2
name: site
description: A web server.
version: 1.0.0
