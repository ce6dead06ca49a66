package ent // want package:"flows"
