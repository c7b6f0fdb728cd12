// Chromium and the demo's report, for a file of tests. Every visit also fails on a console error or on any request.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";

import * as lakes from "./lakes.mjs";

/** Loads what checks/report.sh installs outside the repository. */
export const tool = createRequire(`${process.env.REPORT_TOOLS}/`);

function launch() {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
  ];
  return tool("playwright-core").chromium.launch({ executablePath: process.env.CHROMIUM, args });
}

export const scratch = mkdtempSync(join(tmpdir(), "purport-report-"));
export const demo = lakes.demo(join(scratch, "demo"));
let browser;

before(async () => (browser = await launch()));
after(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

export async function visit(file, hash, use, options = {}) {
  const [page, url, trouble] = [await browser.newPage(options), pathToFileURL(file).href, []];
  page.setDefaultTimeout(15_000);
  page.on(
    "console",
    (message) => ["error", "warning"].includes(message.type()) && trouble.push(message.text()),
  );
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on(
    "request",
    (request) => request.url().split("#")[0] !== url && trouble.push(`requested ${request.url()}`),
  );
  try {
    await page.goto(url + hash);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(trouble, []);
  }
}

export const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const status = (page, text) => sees(page, "[role=status]", new RegExp(`^${text}`));
export const choose = (page, name, label) => page.locator(`select[name=${name}]`).selectOption({ label });
export const search = (page, words) => page.getByRole("searchbox").fill(words);

/** One address for each view of the demo's report. */
export const VIEWS = [
  "#/",
  "#/findings",
  "#/model?q=id",
  "#/table?id=sales.orders&field=customer_id",
  "#/proofs",
  "#/personal",
];
