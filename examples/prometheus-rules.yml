# Alert rules for `vmafcompare monitor`, which Prometheus scrapes as the job "vmafcompare".

groups:
  - name: vmafcompare
    rules:
      - alert: MonitorDown
        expr: up{job="vmafcompare"} == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "The monitor at {{ $labels.instance }} does not answer"}

      - alert: OffAir
        expr: vmafcompare_alarm{alarm=~"dist-(loss|freeze|black)"} == 1
        labels: {severity: page}
        annotations: {summary: "{{ $labels.channel }}: {{ $labels.alarm }}"}

      - alert: ReferenceFault
        expr: vmafcompare_alarm{alarm=~"ref-(loss|freeze|black)"} == 1
        for: 30s
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.channel }}: {{ $labels.alarm }}"}

      # Adverts raise mismatch too, so this waits for longer than a break.
      - alert: WrongProgramme
        expr: vmafcompare_alarm{alarm="mismatch"} == 1
        for: 10m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.channel }} does not show its reference"}

      - alert: PoorPicture
        expr: avg_over_time(vmafcompare_score{key="vmaf",statistic="mean"}[2m]) < 70
        for: 1m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.channel }} has a VMAF of {{ $value | printf "%.0f" }}'}

      - alert: PairsSkipped
        expr: rate(vmafcompare_frames_total{outcome="skipped"}[5m]) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.channel }} is not measured in full"}

      - alert: KeepsRestarting
        expr: increase(vmafcompare_restart_causes_total[10m]) > 5
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.channel }}: {{ $labels.input }} keeps restarting ({{ $labels.cause }})"}
