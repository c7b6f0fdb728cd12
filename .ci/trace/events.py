"""Writes one Spark run's events with OpenLineage's own client: events.py FILE."""

import sys
from datetime import datetime, timezone

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import column_lineage_dataset as columns
from openlineage.client.facet_v2 import symlinks_dataset as symlinks
from openlineage.client.transport.file import FileConfig, FileTransport
from openlineage.client.uuid import generate_new_uuid

BUCKET = "s3://example-lake"

in_glue = symlinks.Identifier("arn:aws:glue:eu-west-1:111122223333", "table/sales/customers", "TABLE")
customers = InputDataset(BUCKET, "raw/customers", facets={"symlinks": symlinks.SymlinksDatasetFacet([in_glue])})
email = columns.InputField(BUCKET, "raw/customers", "email", [columns.Transformation("DIRECT", "TRANSFORMATION")])
lineage = columns.ColumnLineageDatasetFacet({"variant": columns.Fields([email])})
experiments = OutputDataset(BUCKET, "web/experiments", facets={"columnLineage": lineage})

client = OpenLineageClient(transport=FileTransport(FileConfig(log_file_path=sys.argv[1], append=True)))
run, job = Run(str(generate_new_uuid())), Job("spark", "assign_variants")
for state, inputs, outputs in [(RunState.START, [customers], []), (RunState.COMPLETE, [], [experiments])]:
    now = datetime.now(timezone.utc).isoformat()
    client.emit(RunEvent(eventType=state, eventTime=now, run=run, job=job, inputs=inputs, outputs=outputs))
