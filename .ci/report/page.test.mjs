// Uses the report as a reader would.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { VIEWS, choose, demo, scratch, search, sees, status, visit } from "./browser.mjs";
import * as lakes from "./lakes.mjs";

test("the overview says what is broken, and from which commits", () =>
  visit(demo, "", async (page) => {
    await sees(page, "h1", "4 errors in 3 tables need attention");
    await sees(page, ".broken li", "breaks the join to sales.customers.id");
    await sees(page, "tr", /^sales.*Fresh.*6 hours old/);
    assert.equal((await page.locator("footer").innerText()).match(/\b[0-9a-f]{40}\b/g).length, 2);
  }));

test("charts have axes, and tell their values to mouse and keyboard", () =>
  visit(demo, "", async (page) => {
    await sees(page, ".canvas text", "100%");
    await sees(page, ".canvas text", "Apr");
    const chart = page.locator(".chart").first();
    await chart.hover({ position: { x: 53, y: 100 } });
    await sees(page, ".tip", /2026-01-26.*Errors 0/);
    await page.mouse.move(0, 0);
    await chart.press("End");
    await sees(page, ".tip", /this report.*Errors 4/);
    await chart.press("ArrowLeft");
    await sees(page, ".tip", /2026-06-01 06:00.*(snapshot|evidence)/);
  }));

test("findings are filtered, and the address keeps the filters", () =>
  visit(demo, "#/findings", async (page) => {
    await status(page, "18 of 18");
    await choose(page, "severity", "Warning");
    await status(page, "4 of");
    await choose(page, "database", "sales");
    await status(page, "2 of");
    await choose(page, "owner", "shop-data");
    await status(page, "2 of");
    await choose(page, "rule", "field-added");
    await page.reload();
    await status(page, "1 of");
    await sees(page, ".finding", /ship_to\.floor.*Since2026-05-25 06:00/);
    assert.equal(await page.locator("select[name=owner]").inputValue(), "shop-data");
    await page.getByText("Clear filters").click();
    await status(page, "18 of 18");
  }));

test("search finds inner fields and definitions, and leads to the table", () =>
  visit(demo, "", async (page) => {
    await page.keyboard.press("/");
    await page.keyboard.type("adid");
    await status(page, "1 of");
    await page.getByRole("link", { name: "visitor.device.adId" }).press("Enter");
    await sees(page, "tr[aria-current]", "adId");
    await page.goBack();
    await status(page, "1 of");
    await search(page, "no such thing anywhere");
    await status(page, "0 of");
    await search(page, "paid order");
    await sees(page, ".tables tr", /^sales\.orders/);
    await search(page, "sales.orders.lines[].sku");
    await sees(page, ".hits", "lines[].sku");
  }));

test("a table shows both sides, a tree, its timeline and references both ways", () =>
  visit(demo, "#/table?id=sales.orders", async (page) => {
    await sees(page, ".fields tr", /^customer_idbigintstring ≠ differs/);
    await sees(page, ".timeline", "customer_id retyped from bigint to string");
    await sees(page, ".fields tr", /^floornot in the model/);
    await page.getByRole("button", { name: "Fields inside ship_to", exact: true }).click();
    await page.locator(".fields tr", { hasText: /^floor/ }).waitFor({ state: "hidden" });
    await page.locator(".fields").getByRole("link", { name: "sales.customers.id" }).click();
    await sees(page, "h1", "sales.customers");
    await page.locator(".references").getByRole("link", { name: "sales.orders.customer_id" }).click();
    await sees(page, "tr[aria-current]", "customer_id");
  }));

test("a stale or mangled address still leads somewhere", async () => {
  await visit(demo, "#/table?id=gone.table", (page) => sees(page, "h1", "No such table"));
  await visit(demo, "#/findings?owner=nobody&page=x", (page) => status(page, "0 of"));
  await visit(demo, "#/model?page=99&q=%E0%A4%A(", (page) => status(page, "0 of"));
  await visit(demo, "#/constructor", (page) => sees(page, "h2", "Broken now"));
});

test("the theme follows the system and the button", () =>
  visit(
    demo,
    "",
    async (page) => {
      const red = () =>
        page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
      assert.ok((await red()) < 50);
      await page.getByRole("button", { name: "Use the light theme" }).click();
      assert.ok((await red()) > 200);
    },
    { colorScheme: "dark" },
  ));

test("no view is wider than a phone", async () => {
  for (const hash of VIEWS) {
    const fits = async (page) =>
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320, hash);
    await visit(demo, hash, fits, { viewport: { width: 320, height: 740 } });
  }
});

test("hostile text stays text, and an unreadable model is a gap", () =>
  visit(lakes.hostile(join(scratch, "hostile")), "", async (page) => {
    const isText = async (selector) => {
      await sees(page, selector, lakes.HOSTILE);
      assert.equal(await page.locator("main img, main script").count(), 0);
    };
    await sees(page, ".canvas text", "unknown");
    await sees(page, ".notice", "model/odd/plain.yaml");
    await page.getByRole("link", { name: "Findings", exact: true }).click();
    await isText(".finding");
    await page.getByRole("link", { name: "Model", exact: true }).click();
    await choose(page, "owner", lakes.HOSTILE);
    await page.reload();
    await status(page, "1 of 2");
    await isText(".tables");
    await page.getByText("Clear filters").click();
    await page.getByRole("link", { name: lakes.HOSTILE_TABLE }).click();
    await sees(page, "h1", lakes.HOSTILE_TABLE);
    await isText(".fields");
    await sees(page, ".fields", String.raw`a\u{202e}b\u{7f}`);
    assert.equal(await page.evaluate(() => window.hacked), undefined);
  }));

test("a table that nobody has seen lately does not pass for clean", async () => {
  await visit(demo, "#/model", (page) => sees(page, "tr", /^sales\.customers.*No findings/));
  await visit(lakes.neglected(join(scratch, "demo")), "#/model", async (page) => {
    // The warning is for its proofs, which have gone stale too.
    await sees(page, "tr", /^sales\.customers.*Database in doubt1 warning$/);
    await page.getByRole("link", { name: "Overview" }).click();
    await sees(page, "tr", /^financeStale/);
  });
});

test("a shallow clone says where its history is cut", () =>
  visit(lakes.shallowClone(join(scratch, "shallow"), join(scratch, "demo")), "", async (page) => {
    await sees(page, ".canvas text", "history is cut here");
    await page.getByRole("link", { name: "sales.orders.customer_id" }).first().click();
    await sees(page, ".notice", "hides earlier changes");
  }));

test("10,000 tables are drawn a page at a time", async (context) => {
  const file = lakes.large(join(scratch, "large"), 10_000);
  context.diagnostic(`${(statSync(file).size / 1e6).toFixed(1)} MB`);
  assert.ok(statSync(file).size < 14e6);
  await visit(file, "#/model", async (page) => {
    // What slows the page is the number of elements drawn, and that does not vary with the machine.
    const drawsLittle = async (what, act) => {
      await act();
      assert.ok((await page.locator("main *").count()) < 5_000, `${what} drew too much`);
    };
    await drawsLittle("load", () => page.reload().then(() => status(page, "10,000 of 10,000")));
    await drawsLittle("turn the page", () =>
      page
        .getByText("Next")
        .click()
        .then(() => sees(page, ".pager", "Page 2 of 200")),
    );
    await drawsLittle("search", () => search(page, "inner_9876").then(() => status(page, "1 of")));
    await drawsLittle("search for all", () => search(page, "o").then(() => status(page, "10,000 of")));
    await drawsLittle("search for a path", () =>
      search(page, "geo.inner_9870").then(() => status(page, "1 of")),
    );
    await drawsLittle("open", () =>
      page
        .locator(".hits a")
        .click()
        .then(() => sees(page, ".fields", "≠ differs")),
    );
    await page.getByRole("link", { name: "Findings", exact: true }).click();
    await drawsLittle("filter", () => choose(page, "severity", "Error").then(() => status(page, "1,000 of")));
  });
});
