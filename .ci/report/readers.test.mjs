// What could mislead a reader, or make one give up.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { VIEWS, choose, demo, scratch, search, sees, status, tool, visit } from "./browser.mjs";
import * as lakes from "./lakes.mjs";

const lake = lakes.awkward(join(scratch, "awkward"));
const misleading = lakes.misleading(join(scratch, "misleading"));
const link = (page, name) => page.getByRole("link", { name }).first();

test("a waived finding says what was waived, until when and where", () =>
  visit(lake, "", async (page) => {
    await link(page, "1 waived").click();
    await sees(page, ".finding", /An error, until 2026-09-30 \(waivers\.yaml:\d+\)ReasonArchived in spring/);
    await page.getByText("What to do").click();
    await sees(page, "details code", "purport adopt --update a.dropped");
    assert.doesNotMatch(await page.locator("main").innerText(), /`|SUBJECT/);
  }));

test("a table that is gone was last seen before it went, or never", async () => {
  await visit(lake, "#/table?id=a.dropped", (page) => sees(page, ".about", "Last seen2026-03-01 06:00"));
  await visit(lake, "#/table?id=a.idea", async (page) => {
    await sees(page, ".notice", "a.idea is a former name");
    await sees(page, ".about", "Last seennever");
  });
});

test("each owner sees what is theirs and what affects them", () =>
  visit(lake, "#/findings?severity=error", async (page) => {
    await choose(page, "owner", "crm");
    await sees(page, ".finding", /z\.events\.buyer.*OwnershopAlso affectscrm/);
    await choose(page, "owner", "network");
    await sees(page, ".finding", /src_endpoint\.ip.*Ownernetwork/);
    await choose(page, "owner", "quiet-team");
    await status(page, "0 of");
    await page.goBack();
    await sees(page, ".finding", "src_endpoint.ip");
    assert.equal(await page.locator("select[name=owner]").inputValue(), "network");
  }));

test("search finds paths as people type them, and all that a finding says", async () => {
  await visit(lake, "#/model", async (page) => {
    for (const [words, path] of [
      ["src_endpoint ip", "src_endpoint.ip"],
      ["resources.uid", "resources[].uid"],
      ["rewritten crawler", "buyer"],
    ]) {
      await search(page, words);
      await sees(page, ".hits a", path);
    }
    await search(page, "m44");
    await link(page, "and 7 more fields").click();
    await status(page, "11 of 46\\d fields");
  });
  for (const words of ["archived+spring", "network"])
    await visit(lake, `#/findings?severity=${words === "network" ? "error" : "waived"}&q=${words}`, (page) =>
      status(page, "1 of"),
    );
});

test("structs show their drift when folded, and pages keep their parents", () =>
  visit(lake, "#/table?id=z.events", async (page) => {
    const fold = (path) => page.getByRole("button", { name: `Fields inside ${path}`, exact: true });
    await sees(page, ".fields tr", /^pair.*≠ members reordered/);
    await sees(page, ".fields tr", 'Allowed values: "Smith, J", "", x');
    await fold("src_endpoint").click();
    await sees(page, ".fields tr", /^src_endpoint.*≠ differs inside.*Inside: 1 error/);
    await page.getByText("Next").first().click();
    assert.deepEqual((await page.locator(".fields tbody th").allInnerTexts()).slice(0, 2), ["deep", "inner"]);
    await fold("deep").click();
    await sees(page, ".fields tr", /^last/);
    assert.equal(await page.locator(".fields tr", { hasText: /^m\d/ }).count(), 0);
    await search(page, "inner.m449");
    await sees(page, ".fields tr", /^m449/);
    await sees(page, ".timeline .more", /and 4\d\d more/);
    await sees(page, ".timeline", "table added");
  }));

test("a link to a field says where it has led", async () => {
  await visit(lake, "#/table?id=z.events&field=deep.inner.m300", async (page) => {
    await sees(page, ".here", "z.events › deep.inner.m300");
    for (const selector of [".here", "tr[aria-current]"]) {
      const { y } = await page.locator(selector).boundingBox();
      assert.ok(y > 0 && y < 720, selector);
    }
  });
  await visit(lake, "#/table?id=z.events&field=final", (page) =>
    sees(page, ".here", "last (formerly final)"),
  );
  await visit(lake, "#/table?id=z.events&field=nope", (page) => sees(page, ".notice", "has no field nope"));
});

test("the overview answers its three questions, and claims no more than it knows", async () => {
  await visit(demo, "", async (page) => {
    await sees(page, ".card", /^What is proved.*refuted.*Refuted/);
    await sees(page, ".card", /^Where the personal data is.*sales\.customers/);
  });
  await visit(lake, "", async (page) => {
    await sees(page, ".card", /These are the first 5 of \d+/);
    assert.equal(await page.locator(".card:last-child tbody th").first().innerText(), "z");
    await page
      .locator(".chart")
      .first()
      .hover({ position: { x: 330, y: 100 } });
    await sees(page, ".tip", /2026-04-01.*Waived/);
    await page.locator(".chart").first().dispatchEvent("pointercancel");
    assert.equal(await page.locator(".tip").first().innerText(), "");
  });
  await visit(lakes.ungoverned(join(scratch, "ungoverned")), "", async (page) => {
    await sees(page, ".card", "There is no history yet");
    assert.doesNotMatch(await page.locator("main").innerText(), /audit passes/);
  });
});

test("Back returns to the place, and a reload keeps the theme", () =>
  visit(demo, "#/findings", async (page) => {
    const last = page.locator(".finding h3 a").last();
    await last.scrollIntoViewIfNeeded();
    const position = await page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => done(scrollY))),
    );
    await last.click();
    await sees(page, "h2", "Timeline");
    await page.goBack();
    await status(page, "18 of");
    assert.ok(position > 500);
    assert.equal(await page.evaluate(() => scrollY), position);
    await page.getByRole("button", { name: "Use the dark theme" }).click();
    await page.reload();
    await page.getByRole("button", { name: "Use the light theme" }).waitFor();
  }));

test("Back keeps folds and the keyboard's place, and undoes a search before an owner", async () => {
  await visit(lake, "#/table?id=z.events", async (page) => {
    const fold = page.getByRole("button", { name: "Fields inside deep", exact: true });
    await fold.click();
    await link(page, "a.people.id").press("Enter");
    await sees(page, "h1", "a.people");
    await page.goBack();
    assert.equal(await fold.getAttribute("aria-expanded"), "false");
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "a.people.id");
  });
  await visit(lake, "#/Findings?severity=ERROR", async (page) => {
    await choose(page, "owner", "network");
    await search(page, "nothing like it");
    await status(page, "0 of");
    await page.goBack();
    await status(page, "1 of");
    assert.equal(await page.locator("select[name=owner]").inputValue(), "network");
  });
});

test("the overview names a retraction, what is not fully known, and only the levels of fields that exist", () =>
  visit(misleading, "", async (page) => {
    await sees(page, ".notice", /was retracted.*Wrong role/);
    await sees(page, ".card li", "s.t 1 field, up to personal");
    await sees(page, ".card li", "bi.unparsed is not fully known");
    await page.getByRole("link", { name: "Findings", exact: true }).click();
    await choose(page, "rule", "coverage-below-minimum");
    await sees(page, ".finding h3", /\S/);
  }));

test("the chart is unknown after the imports have stopped", () =>
  visit(lakes.neglected(join(scratch, "demo")), "", async (page) => {
    await sees(page, ".canvas text", "unknown");
    await sees(page, ".notice", /begins 2026-06.*no snapshot was imported/);
  }));

test("a table marks all that has drifted, and a dropped column keeps its reader", async () => {
  await visit(misleading, "#/table?id=s.csv", async (page) => {
    await sees(page, ".fields tr", /^a.*≠ changed places/);
    await sees(page, ".storage tr", /^Classificationcsvabsent/);
  });
  await visit(misleading, "#/table?id=s.t", (page) =>
    sees(page, ".fields tr", /^gone.*absent.*Read by bi\.on_gone/),
  );
  await visit(misleading, "#/table?id=bi.on_gone", async (page) =>
    assert.equal(
      await page.locator(".storage code", { hasText: "SELECT" }).first().innerText(),
      "SELECT gone\nFROM s.t",
    ),
  );
});

test("lineage names the views that could not be judged, as `impact` does", () =>
  visit(misleading, "#/table?id=s.t&field=email", (page) =>
    sees(page, "#lineage .notice", "depend on it too: bi.unparsed"),
  ));

test("whatever is cut short can be opened", async () => {
  for (const [hash, holder, last] of [
    ["", ".broken li:has-text('s.t.id')", "bi.v9"],
    ["#/findings?q=s.t.id", ".finding", "bi.v9"],
    ["#/table?id=s.t", ".fields", "bi.v9"],
    ["#/table?id=s.t&field=id", "#lineage", "bi.v9\nid"],
    ["#/table?id=s.wide", ".timeline", "c119"],
  ])
    await visit(misleading, hash, async (page) => {
      const shows = async () => (await page.locator(holder).first().textContent()).includes(last);
      assert.equal(await shows(), false, hash);
      await page.locator(`${holder} .more`).first().click();
      assert.equal(await shows(), true, hash);
    });
});

test("search finds the words that the page shows, and an exact subject first", () =>
  visit(misleading, "#/model", async (page) => {
    for (const [words, first] of [
      ["required", /^s\.tA/],
      ["waived", /^s\.csv/],
      ["s.t.id", /^s\.tA/],
    ]) {
      await search(page, words);
      await sees(page, ".tables tbody tr:first-child", first);
    }
  }));

test("on a phone a chart's values stand under it", () =>
  visit(
    demo,
    "",
    async (page) => {
      await page.locator(".chart").first().press("End");
      const [canvas, tip] = await Promise.all(
        [".canvas", ".tip"].map((it) => page.locator(it).first().boundingBox()),
      );
      assert.ok(tip.height > 0 && tip.y >= canvas.y + canvas.height);
    },
    { viewport: { width: 360, height: 740 } },
  ));

test("a printed chart fits the paper", () =>
  visit(demo, "", async (page) => {
    await sees(page, ".canvas text", "100%");
    // The browser prints without running the script that would draw the chart again.
    const widths = await page.evaluate(() => {
      document.body.style.width = "20rem";
      return [".chart", ".canvas svg"].map((it) => document.querySelector(it).getBoundingClientRect().width);
    });
    assert.equal(widths[0], widths[1]);
    await page.emulateMedia({ media: "print" });
    assert.equal(
      await page
        .locator(".card:has(.chart)")
        .last()
        .evaluate((it) => getComputedStyle(it).breakInside),
      "avoid",
    );
  }));

test("axe-core finds no violation in either theme", async () => {
  for (const colorScheme of ["light", "dark"]) {
    for (const hash of VIEWS) {
      const check = async (page) => {
        await page.evaluate(tool("axe-core").source);
        const { violations, passes } = await page.evaluate(() => axe.run());
        assert.ok(passes.length > 10);
        assert.deepEqual(
          violations.map(({ id, nodes }) => `${colorScheme} ${hash} ${id} ${nodes[0].html}`),
          [],
        );
      };
      await visit(demo, hash, check, { colorScheme });
    }
  }
});
