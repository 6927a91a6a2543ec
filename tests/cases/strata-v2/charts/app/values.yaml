replicas: 1
default: kept
