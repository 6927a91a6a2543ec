apiVersion: v2
name: settings
description: A ConfigMap and a Secret
version: 0.1.0
