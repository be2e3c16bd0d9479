apiVersion: v2
name: ledgers
version: 1.0.0
appVersion: "2"
