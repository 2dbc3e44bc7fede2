/* Options for an extractor. */

#ifndef VMAFCOMPARE_FEATURE_H
#define VMAFCOMPARE_FEATURE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VmafFeatureDictionary VmafFeatureDictionary;

/* Copies both strings. A `*dict` of NULL gets a new dictionary. */
int vmaf_feature_dictionary_set(VmafFeatureDictionary **dict, const char *key, const char *val);

/* Frees a dictionary that no other function has taken over, and sets `*dict` to NULL. */
int vmaf_feature_dictionary_free(VmafFeatureDictionary **dict);

#ifdef __cplusplus
}
#endif

#endif
