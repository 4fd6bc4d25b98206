ebb_manifest_tests(manifests)
ebb_script_tests(manifests)
