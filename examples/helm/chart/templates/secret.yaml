apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ .Values.password | b64enc | quote }}
  sessionKey: {{ randAlphaNum 32 | b64enc | quote }}
