// The declarations of Core ML that posescope uses, for the test double. Selectors, types and values are Apple's.
#pragma once

#import <CoreVideo/CVPixelBuffer.h>
#import <Foundation/Foundation.h>

enum MLMultiArrayDataType : NSInteger {
  MLMultiArrayDataTypeFloat16 = 0x10000 | 16,
  MLMultiArrayDataTypeFloat32 = 0x10000 | 32,
  MLMultiArrayDataTypeDouble = 0x10000 | 64,
  MLMultiArrayDataTypeInt32 = 0x20000 | 32,
};

enum MLComputeUnits : NSInteger {
  MLComputeUnitsCPUOnly,
  MLComputeUnitsCPUAndGPU,
  MLComputeUnitsAll,
  MLComputeUnitsCPUAndNeuralEngine
};

/// The doubles' storage. This runtime can't add instance variables outside an interface.
@interface DoubleObject : NSObject {
 @public
  NSMutableDictionary* fields;
}
@end

@interface MLMultiArray : DoubleObject
- (instancetype)initWithDataPointer:(void*)pointer
                              shape:(NSArray*)shape
                           dataType:(MLMultiArrayDataType)type
                            strides:(NSArray*)strides
                        deallocator:(void (^)(void*))deallocator
                              error:(NSError**)error;
- (instancetype)initWithPixelBuffer:(CVPixelBufferRef)pixels shape:(NSArray*)shape;
- (CVPixelBufferRef)pixelBuffer;
- (MLMultiArrayDataType)dataType;
- (NSArray*)shape;
- (NSArray*)strides;
- (void)getBytesWithHandler:(void (^)(const void*, NSInteger))handler;
- (void)getMutableBytesWithHandler:(void (^)(void*, NSInteger, NSArray*))handler;
@end

@interface MLFeatureValue : DoubleObject
- (MLMultiArray*)multiArrayValue;
@end

@protocol MLFeatureProvider
- (MLFeatureValue*)featureValueForName:(NSString*)name;
@end

@interface MLDictionaryFeatureProvider : DoubleObject <MLFeatureProvider>
- (instancetype)initWithDictionary:(NSDictionary*)dictionary error:(NSError**)error;
@end

@interface MLPredictionOptions : DoubleObject
- (NSDictionary*)outputBackings;
- (void)setOutputBackings:(NSDictionary*)backings;
@end

@interface MLModelConfiguration : DoubleObject
- (void)setComputeUnits:(MLComputeUnits)units;
@end

@interface MLModel : DoubleObject
+ (NSURL*)compileModelAtURL:(NSURL*)url error:(NSError**)error;
+ (instancetype)modelWithContentsOfURL:(NSURL*)url
                         configuration:(MLModelConfiguration*)configuration
                                 error:(NSError**)error;
- (MLModelConfiguration*)configuration;
- (id<MLFeatureProvider>)predictionFromFeatures:(id<MLFeatureProvider>)input
                                        options:(MLPredictionOptions*)options
                                          error:(NSError**)error;
@end

@interface MLCPUComputeDevice : DoubleObject
@end
@interface MLGPUComputeDevice : DoubleObject
@end
@interface MLNeuralEngineComputeDevice : DoubleObject
@end
extern "C" NSArray* MLAllComputeDevices(void);

@interface MLModelStructureProgramNamedValueType : DoubleObject
- (NSString*)name;
@end
@interface MLModelStructureProgramOperation : DoubleObject
- (NSString*)operatorName;
- (NSArray*)outputs;
@end
@interface MLModelStructureProgramBlock : DoubleObject
- (NSArray*)operations;
@end
@interface MLModelStructureProgramFunction : DoubleObject
- (MLModelStructureProgramBlock*)block;
@end
@interface MLModelStructureProgram : DoubleObject
- (NSDictionary*)functions;
@end
@interface MLModelStructure : DoubleObject
- (MLModelStructureProgram*)program;
@end
@interface MLComputePlanCost : DoubleObject
- (double)weight;
@end
@interface MLComputePlanDeviceUsage : DoubleObject
- (id)preferredComputeDevice;
@end

@interface MLComputePlan : DoubleObject
+ (void)loadContentsOfURL:(NSURL*)url
            configuration:(MLModelConfiguration*)configuration
        completionHandler:(void (^)(MLComputePlan*, NSError*))handler;
- (MLModelStructure*)modelStructure;
- (MLComputePlanCost*)estimatedCostOfMLProgramOperation:(MLModelStructureProgramOperation*)operation;
- (MLComputePlanDeviceUsage*)computeDeviceUsageForMLProgramOperation:(MLModelStructureProgramOperation*)operation;
@end
