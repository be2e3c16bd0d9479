apiVersion: v2
name: web
description: A web server with one switch for each flaw
version: 1.0.0
