// Starts Chromium through the Playwright that checks/report.sh installs outside the repository.

import { createRequire } from "node:module";

const { chromium } = createRequire(`${process.env.REPORT_TOOLS}/`)("playwright-core");

export function launch() {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
  ];
  return chromium.launch({ executablePath: process.env.CHROMIUM, args });
}
