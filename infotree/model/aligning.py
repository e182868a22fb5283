from infotree.model.text_table import aligned as aligned
