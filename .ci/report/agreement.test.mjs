// The page says what the commands say, whatever the policy.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { choose, scratch, sees, status, visit } from "./browser.mjs";
import * as lakes from "./lakes.mjs";

const demoWith = (name, policy) => lakes.withPolicy(join(scratch, name), join(scratch, "demo"), policy);
const levels = { sensitivities: ["public", "internal", "personal", "restricted", "secret"] };
const estate = lakes.estate(join(scratch, "estate"));
const cases = {
  exclude: [demoWith("exclude", { exclude: ["finance.ledger", "sales.customers"] })],
  defaults: [
    demoWith("defaults", {
      defaults: [{ match: ["logistics.*"], owner: "analytics", sensitivity: "personal" }],
    }),
  ],
  levels: [demoWith("levels", { ...levels, personal_from: "restricted" })],
  sources: [estate],
  environment: [lakes.staged(join(scratch, "staged")), "--env", "staging"],
};

/** The rows of the view's CSV, without its headings. */
async function downloaded(page) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("Download as CSV").click(),
  ]);
  const lines = readFileSync(await file.path(), "utf8")
    .trim()
    .split("\r\n");
  return lines.slice(1).map((line) => line.slice(1, -1).split('","'));
}

for (const [name, [folder, ...flags]] of Object.entries(cases)) {
  test(`findings, proofs and personal data agree with the commands under ${name}`, () =>
    visit(lakes.report(folder, ...flags), "#/findings", async (page) => {
      const ask = (...command) => lakes.answer(folder, ...flags, ...command);
      const [{ findings, summary }, { proofs }] = [ask("audit", "--verbose"), ask("proofs")];
      await status(page, `${findings.length} of ${findings.length} `);
      await choose(page, "severity", "Error");
      await status(page, `${summary.error} of`);

      await page.getByRole("link", { name: "Proofs", exact: true }).click();
      const claims = (await downloaded(page)).map(([subject, , state]) => `${subject} ${state}`);
      assert.deepEqual(claims.sort(), proofs.map(({ subject, state }) => `${subject} ${state}`).sort());
      for (const state of new Set(proofs.map((proof) => proof.state)))
        await sees(
          page,
          ".title .badge",
          `${proofs.filter((proof) => proof.state === state).length} ${state}`,
        );

      await page.getByRole("link", { name: "Personal data", exact: true }).click();
      const { fields } = ask("fields", "--sensitivity", name === "levels" ? "restricted" : "personal");
      assert.deepEqual(
        (await downloaded(page)).map(([subject, level, , owner]) => `${subject} ${level} ${owner}`).sort(),
        fields.map((it) => `${it.subject} ${it.effective_sensitivity} ${it.owner ?? ""}`).sort(),
      );
      assert.equal((await page.title()).includes("(staging)"), name === "environment");
      assert.equal((await page.locator(".origin").innerText()).includes("staging"), name === "environment");
    }));
}

test("where no level counts as personal, the page says that, and not that nothing is labelled", () =>
  visit(
    lakes.report(lakes.estate(join(scratch, "own"), { sensitivities: ["low", "restricted"], defaults: [] })),
    "",
    async (page) => {
      await sees(page, ".notice", "nothing counts as personal");
      assert.doesNotMatch(await page.locator("main").innerText(), /No field is labelled/);
    },
  ));

test("a field is followed through views and jobs to a dashboard, as `impact` follows it", () =>
  visit(lakes.report(estate), "#/table?id=shop.clean&field=email", async (page) => {
    await page.getByText("Show its lineage").click();
    const nodes = await page.locator(".node title").allTextContents();
    assert.deepEqual(nodes, [
      "shop.people\nemail\n2 queries",
      "shop.clean\nemail\n1 query",
      "marts.dim\ncontact\nno queries · by model.p.dim",
      "marts.top\ncontact\n1 query · by spark/top",
      "board\nexposure, owned by finance",
    ]);
    const { affected } = lakes.answer(estate, "impact", "shop.clean.email");
    assert.deepEqual(
      nodes
        .slice(2)
        .map((node) => node.split("\n")[0])
        .sort(),
      affected
        .filter(({ kind }) => ["table", "exposure"].includes(kind))
        .map(({ subject }) => subject)
        .sort(),
    );
  }));

test("a member of a struct that is copied has its readers, and its own owner in a search", async () => {
  const file = join(estate, "report.html");
  await visit(file, "#/table?id=shop.people", (page) =>
    sees(page, ".fields tr", /^postcode.*Read by shop\.clean\.home\.postcode/),
  );
  await visit(file, "#/model?q=postcode&database=SHOP", (page) =>
    sees(page, "tr:has-text('shop.people') td", /^logistics$/),
  );
});

test("a list prints whole, and a formula in it stays text", async () => {
  const folder = demoWith("many", {
    owners: null,
    defaults: [{ match: ["*.*"], owner: "=1+1", sensitivity: "personal" }],
  });
  await visit(lakes.report(folder), "#/personal", async (page) => {
    const [rows, drawn] = [await downloaded(page), () => page.locator(".list tbody tr").count()];
    assert.ok(rows.length > 50 && rows.some((row) => row[3] === "'=1+1"));
    assert.equal(await drawn(), 50);
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    assert.equal(await drawn(), rows.length);
    await page.evaluate(() => dispatchEvent(new Event("afterprint")));
    assert.equal(await drawn(), 50);
  });
});
