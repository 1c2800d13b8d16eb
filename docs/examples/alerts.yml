groups:
  - name: ttft-tui
    rules:
      - record: site_target:ttft_tui_first_token_seconds:p95_1h
        expr: histogram_quantile(0.95, sum by (site, target, le) (rate(ttft_tui_first_token_seconds_bucket[1h])))

      - alert: ModelInTroubleAtEverySite
        expr: min by (target) (max by (site, target) (ttft_tui_episode)) == 1
        for: 2m
        annotations:
          summary: "{{ $labels.target }} is slow or failing at every site, so suspect its provider."

      - alert: EveryModelInTroubleAtOneSite
        expr: >
          min by (site) (max by (site, target) (ttft_tui_episode)) == 1
          and count by (site) (max by (site, target) (ttft_tui_episode)) > 1
        for: 2m
        annotations:
          summary: "Every target is slow or failing from {{ $labels.site }}, so suspect its network."

      - alert: WatcherSilent
        expr: up{job="ttft-tui"} == 0 or time() - ttft_tui_last_probe_timestamp_seconds > 900
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} is down, or has stopped probing."
