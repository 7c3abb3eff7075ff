apiVersion: v2
name: routed
version: 1.0.0
