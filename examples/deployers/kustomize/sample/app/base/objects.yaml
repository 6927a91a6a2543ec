apiVersion: v1
kind: ConfigMap
metadata: {name: site}
data: {greeting: hello}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: only-a-sample}
