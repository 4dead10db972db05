$(T)/launcher/static: EXTRA = -static
