#!/usr/bin/env bash
# One job for two accounts in two regions. The second account is reached through a profile that assumes its role.
# shellcheck source=.ci/workflow/stand-in.sh
. .ci/workflow/stand-in.sh

git init --quiet --bare host.git
git init --quiet team
cd team
git remote add origin "$scratch/host.git"
exits 0 purport init lake
cat >lake/ci/aws-config <<END
[profile analytics]
role_arn = arn:aws:iam::222222222222:role/purport
credential_source = Environment
END
cat >>lake/purport.yaml <<END
sources:
  123456789012/eu-west-1: {}
  123456789012/us-east-1: {databases: {"*": "us_*"}}
  222222222222/eu-west-1: {profile: analytics, databases: {"*": "bi_*"}}
  222222222222/us-east-1: {profile: analytics, databases: {"*": "us_bi_*"}}
END
commit "Set up"
git push --quiet origin main

# inside PROFILE REGION COMMAND...
inside() (
  export AWS_CONFIG_FILE=$scratch/team/lake/ci/aws-config AWS_DEFAULT_REGION=$2 AS_PROFILE=$1
  "${@:3}"
)
for profile in '' analytics; do
  for region in eu-west-1 us-east-1; do
    inside "$profile" $region exits 0 aws glue create-database --database-input '{"Name": "sales"}'
    inside "$profile" $region table create sales orders id:bigint
  done
done

echo "-- four catalogs are one snapshot"
scheduled 0
said "4 tables in 4 databases"
same "$(host rev-list --count catalog)" 1
merge purport/drift

echo "-- drift and checks each stay in their own source"
exits 0 purport -C lake set us_bi_sales.orders.id required=yes
commit Claim
git push --quiet origin main
inside analytics eu-west-1 table update sales orders id:string
scheduled 1 PURPORT_ATHENA_WORKGROUP=primary
said "1 error,"
said "field-type-drift  bi_sales.orders.id"
said "1 proved"
holds "$scratch/aws-calls" "--profile analytics --region us-east-1 --output json athena start-query-execution"

echo "-- a profile that leads elsewhere fails its own sources alone"
cd "$scratch/team"
sed -i s/222222222222/333333333333/ lake/ci/aws-config
commit "Mistype the role"
git push --quiet origin main
scheduled 2
said "the profile analytics leads to the account 333333333333"
said "2 tables in 2 databases"
said "1 error,"
