apiVersion: v2
name: central
description: A database that computes for a while before it serves.
version: 1.0.0
