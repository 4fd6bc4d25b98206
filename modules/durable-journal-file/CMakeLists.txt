ebb_module()
