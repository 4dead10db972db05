/* The files of this folder as strings; build.mk makes the definitions. */
#ifndef MT_PAGE_ASSETS_H
#define MT_PAGE_ASSETS_H

extern const unsigned char mt_page_style[], mt_page_body[], mt_page_script[];

#endif
