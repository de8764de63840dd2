# Needs Rust, bash, curl and openssl, and for tests JDK 17 and Maven. The rest is fetched; see scripts/cluster help.

INTEGRATION := cargo test --locked --test integration

# Runs the tests that need real pods, where this machine can run them.
define on_real_nodes
	@if [ "$$(scripts/cluster route)" = stand-in ]; then \
		echo "NOT RUN: $(1) needs nodes that run pods, so a Docker engine or root on Linux."; \
	else \
		$(INTEGRATION) $(1) -- --ignored --test-threads 1; \
	fi
endef

.PHONY: help demo test test-e2e test-spark test-engines test-yarn test-1.33 test-long test-upgrade chaos soak oracle bench generate lint

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z0-9.-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: ## Start a throw-away cluster, install kyarn, and see why a queue waits and how it takes its share back
	@scripts/demo

test: ## Unit tests, tests on a real control plane, and the end-to-end suite
	@scripts/install-test-programs
	@if command -v "$${KYARN_CHROMIUM:-chromium}" >/dev/null; then \
		cargo test --locked; \
	else \
		cargo test --locked -- --skip chromium && \
		echo "NOT RUN: the tests in a browser need Chromium, on PATH or in KYARN_CHROMIUM."; \
	fi
	@$(MAKE) --no-print-directory test-e2e

test-e2e: ## Only the end-to-end suite, on real kubelets
	$(call on_real_nodes,e2e::cluster)

test-spark: ## Real Spark on real kubelets
	$(call on_real_nodes,e2e::spark)

test-engines: ## Real Flink and Airflow, as processes beside a control plane
	$(INTEGRATION) engines:: -- --ignored --test-threads 1

test-yarn: ## Hadoop's clients, Spark, MapReduce, Tez, Hive and Flink through the gateway, on real kubelets with a real HDFS
	@if [ "$$(scripts/cluster route)" = namespaces ]; then \
		$(INTEGRATION) e2e::yarn -- --ignored --test-threads 1; \
	else \
		echo "NOT RUN: e2e::yarn needs root on Debian or Ubuntu, and KYARN_ROUTE=namespaces if there is a Docker engine."; \
	fi

test-1.33: ## The same as test, with Kubernetes 1.33
	@KYARN_KUBERNETES=1.33 $(MAKE) --no-print-directory test

test-long: ## The long runs of the chaos, flood and property tests
	$(INTEGRATION) --release long_ -- --ignored --nocapture --test-threads 1

test-upgrade: ## Build and install the released commit, give it work, and upgrade it to this checkout
	$(INTEGRATION) upgrade:: -- --ignored

chaos: ## Only the long chaos and flood runs
	$(INTEGRATION) chaos::long -- --ignored --nocapture --test-threads 1

soak: ## A thousand faults with the gateway, the history and devices in use, in about ten minutes
	$(INTEGRATION) chaos::soak -- --ignored --nocapture

oracle: ## Record again what a real YARN does, for the tests that replay it (needs Java 17 and Maven)
	tests/oracle/oracle.sh record

bench: ## Measure kyarn beside kube-scheduler and Hadoop, in about 40 minutes
	cargo bench --locked --bench speed -- $(ARGS)

generate: ## Rewrite the generated files: crds/, deploy/ and the reference
	KYARN_REGENERATE=1 $(INTEGRATION) generated

lint: ## rustfmt, clippy, shellcheck, ruff, helm lint and actionlint
	@scripts/lint
