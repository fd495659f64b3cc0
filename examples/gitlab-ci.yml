# A GitLab job for merge requests. It enforces no query budget. A merge request can edit .gitlab-ci.yml,
# so keep the pipeline's configuration in another project (Settings > CI/CD > General pipelines).
gatekeeper:
  image: golang:1.27
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - go install github.com/OWNER/gatekeeper/cmd/gatekeeper@v1
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - gatekeeper check --redact --base FETCH_HEAD --head "$CI_COMMIT_SHA" --format junit >gatekeeper.xml || true
    - gatekeeper check --redact --base FETCH_HEAD --head "$CI_COMMIT_SHA"
  artifacts:
    when: always
    reports:
      junit: gatekeeper.xml
