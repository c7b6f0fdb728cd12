// Search, filter and open in Firefox, which Playwright can drive only in a build of its own.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { demo, tool } from "./browser.mjs";

test("Firefox searches, filters and opens a table", async () => {
  const browser = await tool("puppeteer-core").launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX,
    timeout: 90_000,
  });
  try {
    const [page, errors] = [await browser.newPage(), []];
    const sees = (selector, text) =>
      page.waitForFunction(
        (selector, text) => document.querySelector(selector)?.textContent.includes(text),
        { polling: 100 },
        selector,
        text,
      );
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(`${pathToFileURL(demo).href}#/model`);
    await page.type("input", "ship_to postcode");
    await (await page.waitForSelector(".hits a")).click();
    await sees("tr[aria-current]", "postcode");
    await page.click("nav a[href='#/findings']");
    await page.waitForSelector("select[name=severity]");
    await page.select("select[name=severity]", "Error");
    await sees("[role=status]", "4 of 18");
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
});
