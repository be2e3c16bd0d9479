apiVersion: v2
name: widgets
description: An operator for Widgets.
version: 1.0.0
