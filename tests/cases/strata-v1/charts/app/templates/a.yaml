# {{ .Values.replicas }}
