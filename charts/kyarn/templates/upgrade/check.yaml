{{- /* Helm renders the deepest folders first, from Z to A, so this comes before any template that needs these values. */}}
{{- if not (and (hasKey .Values "history") (hasKey .Values "gateway")) }}
{{- fail "--reuse-values has kept an older chart's defaults, which lack this one's settings; use --reset-then-reuse-values" }}
{{- end }}
