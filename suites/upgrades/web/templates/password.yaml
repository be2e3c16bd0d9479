{{- $password := randAlphaNum 24 | b64enc }}
{{- if not .Values.newPasswordEachTime }}
{{- $password = dig "data" "password" $password (lookup "v1" "Secret" .Release.Namespace "web") }}
{{- end }}
apiVersion: v1
kind: Secret
metadata: {name: web}
data: {password: {{ $password | quote }}}
