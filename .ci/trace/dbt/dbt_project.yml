name: marketing
profile: lake
flags: {send_anonymous_usage_stats: false}
