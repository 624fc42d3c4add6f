title: Trial
timezone: America/New_York
roster: roster.csv
slip_days: 2
late: {percent_per_day: 10, grace_minutes: 15, days_at_most: 4}
assignments:
  hw1: {source: code, due: 2026-03-01 23:59, groups: pairs.csv}
