//! Carries meaning upward, from tables through the views and jobs that read them.

use std::collections::HashMap;
use std::sync::Arc;

use super::meaning::TableMeaning;
use super::views::{View, Views, locked};
use crate::core::base::error::Result;
use crate::core::base::name::TableId;

impl Views<'_> {
    pub fn meaning(&self, id: &TableId) -> Result<Arc<TableMeaning>> {
        if let Some(known) = self.known_meaning(id) {
            return Ok(known);
        }
        // Views can be stacked thousands deep, so this works upward from the tables without recursion.
        let mut pending: HashMap<TableId, (Option<Arc<View>>, usize)> = HashMap::new();
        let (mut readers, mut due) = (HashMap::<TableId, Vec<TableId>>::new(), vec![id.clone()]);
        while let Some(next) = due.pop() {
            if pending.contains_key(&next) {
                continue;
            }
            let view = self.node(&next)?;
            let mut unknown_inputs = 0;
            for input in view.iter().flat_map(|view| &view.lineage.tables) {
                if pending.contains_key(input) || self.known_meaning(input).is_none() {
                    readers.entry(input.clone()).or_default().push(next.clone());
                    due.push(input.clone());
                    unknown_inputs += 1;
                }
            }
            pending.insert(next, (view, unknown_inputs));
        }
        let mut ready: Vec<_> =
            pending.iter().filter(|(_, (_, waits))| *waits == 0).map(|(id, _)| id.clone()).collect();
        while let Some(next) = ready.pop() {
            self.derive_meaning(&next, pending.remove(&next).and_then(|(view, _)| view).as_deref())?;
            for reader in readers.remove(&next).into_iter().flatten() {
                let Some((_, waits)) = pending.get_mut(&reader) else { continue };
                *waits -= 1;
                ready.extend((*waits == 0).then_some(reader));
            }
        }
        // What still waits is on a cycle, or above one.
        for (id, (view, _)) in &pending {
            self.derive_meaning(id, view.as_deref())?;
        }
        Ok(self.known_meaning(id).unwrap_or_default())
    }

    fn known_meaning(&self, id: &TableId) -> Option<Arc<TableMeaning>> {
        locked(&self.cache.meanings).get(id).cloned()
    }

    fn derive_meaning(&self, id: &TableId, view: Option<&View>) -> Result<()> {
        let (governed, policy) = (self.model.read(id)?, self.model.policy());
        let mut observed = None;
        if policy.defaults.may_select_fields_of(id) {
            observed = self.catalog.presence(id).read(id, self.tables, &policy.parameters)?;
        }
        let observed = observed.as_ref().map(|table| &table.dataset);
        let mut meaning =
            TableMeaning::written(id, governed.as_ref().map(|it| &it.dataset), observed, policy);
        if let Some(View { lineage, opaque, jobs, .. }) = view {
            // Nothing is inherited through a cycle, so the answer does not depend on which view was asked first.
            let sound = |input| Some((input, self.known_meaning(input).filter(|it| !it.reads_a_cycle)?));
            let inputs: HashMap<_, _> = lineage.tables.iter().filter_map(sound).collect();
            meaning.reads_a_cycle = inputs.len() < lineage.tables.len();
            meaning.is_incomplete = meaning.reads_a_cycle
                || (lineage.columns.is_empty() && jobs.is_none())
                || !opaque.is_empty()
                || lineage.columns.iter().any(|column| !column.is_complete)
                || inputs.values().any(|input| input.is_incomplete);
            lineage.columns.iter().for_each(|column| meaning.inherit(column, &inputs));
        }
        locked(&self.cache.meanings).entry(id.clone()).or_insert_with(|| Arc::new(meaning));
        Ok(())
    }
}
