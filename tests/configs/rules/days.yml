rule_files: [../../../configs/prometheus/rules/readings.yml, ../../../configs/prometheus/rules/alerts.yml]
group_eval_order: [trackwatch-readings, trackwatch-cameras, trackwatch-monitors]
evaluation_interval: 50m
tests:
  - name: labels that are old, and labels that never came
    interval: 50m
    input_series:
      - {series: 'trackwatch_camera_info{instance="m1",camera="gate",review_url="http://m1/camera?name=gate"}', values: 1x40}
      - {series: 'trackwatch_labelled_frames{instance="m1",camera="gate",window="all"}', values: 150x40}
      - {series: 'trackwatch_last_label_timestamp_seconds{instance="m1",camera="gate"}', values: -1123200x35 105000x5} # 13 days
      - {series: 'trackwatch_camera_info{instance="m1",camera="yard",review_url="http://m1/camera?name=yard"}', values: 1x40}
      - {series: 'trackwatch_labelled_frames{instance="m1",camera="yard",window="all"}', values: _x36 1x4}
    alert_rule_test:
      - {eval_time: 23h, alertname: TrackwatchLabelsStale}
      - {eval_time: 23h, alertname: TrackwatchLabelsMissing}
      - eval_time: 1600m
        alertname: TrackwatchLabelsStale
        exp_alerts:
          - exp_labels: {severity: info, instance: m1, camera: gate, review_url: "http://m1/camera?name=gate"}
            exp_annotations:
              summary: No label for gate in 14d 2h 40m 0s.
              runbook: http://m1/runbook#trackwatchlabelsstale
              review_url: http://m1/camera?name=gate
      - eval_time: 1600m
        alertname: TrackwatchLabelsMissing
        exp_alerts:
          - exp_labels: {severity: info, instance: m1, camera: yard, review_url: "http://m1/camera?name=yard"}
            exp_annotations:
              summary: yard has no labelled frame, so it has no scores.
              runbook: http://m1/runbook#trackwatchlabelsmissing
              review_url: http://m1/camera?name=yard
      - {eval_time: 30h, alertname: TrackwatchLabelsStale}
      - {eval_time: 30h, alertname: TrackwatchLabelsMissing}

  - name: a monitor that is gone is remembered for 7 days
    interval: 50m
    input_series:
      - {series: 'up{job="trackwatch",instance="m1"}', values: "1"}
      - {series: 'trackwatch_camera_info{instance="m1",camera="gate",review_url="http://m1/camera?name=gate"}', values: "1"}
    promql_expr_test:
      - {eval_time: 10000m, expr: 'count(ALERTS{alertname="TrackwatchMonitorDown"})', exp_samples: [{value: 1}]}
      - {eval_time: 10100m, expr: 'count(ALERTS{alertname="TrackwatchMonitorDown"})'}
