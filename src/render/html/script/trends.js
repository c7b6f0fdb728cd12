// The two charts of the overview, and what they cannot show.

/** A stretch is unknown from when its snapshot has grown too old until the next point. @param {Point[]} points */
function withGaps(points) {
  const gap = `no snapshot was imported for more than ${SUMMARY.trend.maxAge} (max_snapshot_age)`;
  return points.flatMap((point, index) => {
    const [at, next] = [point.expiry ?? Infinity, points[index + 1]?.at ?? 0];
    return at < next ? [point, { at, cause: "no import", gap }] : [point];
  });
}

function trends() {
  const { points: earlier, snapshots, cut, fault } = SUMMARY.trend;
  if (fault) return [card("History", null, el("p", "notice", `History cannot be shown: ${fault}`))];
  if (snapshots < 2 && !cut)
    return [
      card(
        "History",
        null,
        el("p", "dim", "There is no history yet. The charts begin with the second snapshot."),
      ),
    ];
  const points = withGaps([...earlier, SUMMARY.present]);
  const { error, warning, info } = SUMMARY.present.counts;
  /** @param {Severity} severity @param {string} label @param {string} look @returns {Series} */
  const ofSeverity = (severity, label, look) => ({
    label,
    look,
    value: (point) => point.counts?.[severity],
    text: (point) => grouped(point.counts?.[severity] ?? 0),
    // A large lake's notes would flatten the other lines.
    hidden: severity === "info" && info > 20 + 3 * (error + warning),
  });
  /** @param {string} key @param {string} label @param {string} look @returns {Series} */
  const ofShare = (key, label, look) => ({
    label,
    look,
    value: (point) => point.shares?.[key][2],
    text: (point) => (point.shares ? shareText(point.shares[key]) : ""),
  });
  const findings = [
    ofSeverity("error", "Errors", "error"),
    ofSeverity("warning", "Warnings", "warning dashed"),
    ofSeverity("info", "Notes", "info dotted"),
    ofSeverity("waived", "Waived", "waived long-dashed"),
  ];
  const coverage = [
    ofShare("datasets.governed", "Tables governed", "info"),
    ofShare("fields.governed", "Fields governed", "good dashed"),
    ofShare("fields.defined", "Fields defined", "violet dotted"),
    ofShare("nested_fields.governed", "Inner fields governed", "warning long-dashed"),
  ];
  const gap = points.find((point) => point.gap);
  return [
    el(
      "div",
      "pair",
      chart("Findings over time", points, findings, false),
      chart("Coverage over time", points, coverage, true),
    ),
    cut &&
      el(
        "p",
        "notice",
        `This report was made in a shallow clone, so nothing is known before ${toMinute(points[0].at)}.`,
      ),
    gap &&
      el(
        "p",
        "notice",
        `Shaded stretches are unknown, not clean. The first begins ${toMinute(gap.at)}: ${gap.gap}`,
      ),
  ];
}
